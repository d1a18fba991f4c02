#pragma once

#include "journal_index.h"
#include "netcdf.h"
#include "stored_study.h"

/// The migration of the files and journals of release 0.1.0, which stored neither plans nor forms.
/// It holds that release's defaults, identities and journal layout. It shares today's planner and
/// `problem::solution_form`, which must give that release's results for its studies and scales.
/// The tests on tests/data/format1 check this; whatever has to change there moves here.
namespace reprise::store::format1 {

/// Prepares for reading the tables that the two formats share.
void migrate(StoredStudy& stored, Results::State& state);

std::shared_ptr<const Catalog> read_catalog(const Netcdf& file, const StoredStudy& stored);

bool is_journal(const File& file);
JournalIndex index_journal(const File& file);

/// Within the migration.
std::string resolve(const study::Source& source);
void complete_facts(const study::Study& study, const study::Kind& kind, ModelFacts& facts);

}  // namespace reprise::store::format1
