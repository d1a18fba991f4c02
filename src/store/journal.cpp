#include "journal.h"

#include <fcntl.h>
#include <fmt/format.h>

#include <algorithm>
#include <system_error>

#include "frame.h"
#include "reprise/base/fingerprint.h"

namespace reprise::store {
namespace {

constexpr std::chrono::seconds sync_delay(2);

}  // namespace

std::filesystem::path journal_path(const std::filesystem::path& output) {
  return std::filesystem::path(output) += ".journal";
}

JournalScan scan_journal(const File& file, const TakeBatch& take, std::uint64_t limit) {
  JournalScan scan;
  const auto take_frame = [&](ByteView frame, std::uint64_t offset) {
    Unpacker from(frame);
    const FrameHead::Type type = from.value<FrameHead>().type;
    switch (type) {
      case FrameHead::Type::study: scan.scope.assign(from.rest().begin(), from.rest().end()); break;
      case FrameHead::Type::writer: scan.replaces = from.value<std::uint64_t>(); break;
      case FrameHead::Type::batch: take(Batch(frame), offset); break;
      case FrameHead::Type::answer: scan.answers.push_back(list_from<Bytes>(from.rest())); break;
    }
    if (type != FrameHead::Type::writer) scan.damaged += offset - scan.end;
    scan.end = offset + frame.size();
  };
  scan_frames(file, FrameHead::this_format, limit, take_frame);
  return scan;
}

bool may_be_journal(const File& file) {
  const Bytes start = file.read_up_to(0, sizeof FrameHead::this_format);
  const ByteView mark = std::as_bytes(std::span(&FrameHead::this_format, 1));
  // A crash can leave zeros in place of what had not reached the disk.
  return std::ranges::equal(start, mark.first(start.size())) || start == Bytes(start.size());
}

std::uint64_t stamp_of(const std::filesystem::path& path) {
  constexpr std::uint64_t end_bytes = 1 << 16;
  Fingerprint digest;
  try {
    const File file(path, O_RDONLY);
    const std::uint64_t size = file.size();
    digest.add(size).add(checksum(file.read_up_to(0, end_bytes)));
    digest.add(checksum(file.read_up_to(size - std::min(size, end_bytes), end_bytes)));
  } catch (const std::system_error& error) {
    digest.add(error.code().value());
  }
  return digest.value() | 1;
}

std::string how_to_undo_force(const std::filesystem::path& output) {
  return fmt::format(
      "The old {} stays until the new one is whole: to get it back, delete {} while no job is "
      "running.",
      output.string(), journal_path(follow_links(output)).string());
}

JournalWriter::JournalWriter(const File& file)
    : file_(file), sync_(sync_delay, [this] { sync(); }) {}

void JournalWriter::begin(const JournalScan& before, ByteView scope, std::uint64_t replaces) {
  set_replaces(replaces);
  if (!std::ranges::equal(scope, before.scope)) append(make_frame(FrameHead::Type::study, scope));
}

void JournalWriter::set_replaces(std::uint64_t replaces) {
  append(make_frame(FrameHead::Type::writer, std::as_bytes(std::span(&replaces, 1))));
}

std::uint64_t JournalWriter::append(ByteView frame) {
  const std::uint64_t offset = file_.append(frame);
  sync_.request();
  return offset;
}

void JournalWriter::sync() const {
  file_.sync();
  sync_folder_of(file_.path());
}

}  // namespace reprise::store
