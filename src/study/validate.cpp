#include "reprise/study/study.h"

namespace reprise::study {

std::vector<std::string> validate(const Study& study) { return study.warnings; }

}  // namespace reprise::study
