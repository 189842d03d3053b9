#include "server/store/ref.h"

#include <absl/strings/match.h>

#include <algorithm>
#include <charconv>

#include "absl/strings/ascii.h"
#include "server/base/limits.h"

namespace scorenet {
namespace {

bool IsSpelledWell(std::string_view text, bool (*may_start)(unsigned char)) {
  return !text.empty() && text.size() <= limits::kNameBytes && may_start(text.front()) &&
         std::ranges::all_of(
             text, [](char c) { return absl::ascii_isalnum(c) || c == '-' || c == '_' || c == '.'; });
}

}  // namespace

absl::Status CheckName(std::string_view name) {
  if (IsSpelledWell(name, absl::ascii_isalnum)) return absl::OkStatus();
  return Invalid(
      R"({} is not a model name; use up to {} letters, digits, "-", "_" and ".", starting with a letter or digit)",
      Quoted(name), limits::kNameBytes);
}

absl::Status CheckAlias(std::string_view alias) {
  if (alias != kLiveAlias && absl::EqualsIgnoreCase({alias.data(), alias.size()}, "live"))
    return Invalid("the alias live is spelled in lower case");
  if (IsSpelledWell(alias, absl::ascii_isalpha)) return absl::OkStatus();
  return Invalid(
      R"({} is neither a version number nor an alias, which starts with a letter and has up to {} letters, digits, "-", "_" and ".")",
      Quoted(alias), limits::kNameBytes);
}

absl::StatusOr<ModelRef> ModelRef::Parse(std::string_view text) {
  const size_t at = text.find('@');
  ModelRef ref{.name = text.substr(0, at)};
  RETURN_IF_ERROR(CheckName(ref.name));
  if (at == std::string_view::npos) return ModelRef{ref.name, 0, kLiveAlias};
  const std::string_view choice = text.substr(at + 1);
  const auto [end, error] = std::from_chars(choice.data(), choice.data() + choice.size(), ref.version);
  if (error == std::errc() && end == choice.data() + choice.size() && ref.version > 0) return ref;
  RETURN_IF_ERROR(CheckAlias(choice));
  return ModelRef{ref.name, 0, choice};
}

}  // namespace scorenet
