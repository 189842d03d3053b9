#include <sys/mman.h>
#include <unistd.h>

#include <cmath>

#include "failure.h"
#include "fuzz/targets.h"
#include "input/row_file.h"
#include "input/word_vector_file.h"
#include "server/messages/rows.h"
#include "server/parsing/bag.h"
#include "server/parsing/level.h"
#include "server/parsing/parse.h"
#include "server/table/unicode.h"
#include "server/text/ngrams.h"
#include "wire/utf8.h"

namespace scorenet::fuzz {
namespace {

void Cells(std::string_view input) {
  if (!IsUtf8(input)) return Require(IsUtf8(Quoted(input)));
  for (int choice = 0; choice < 4; ++choice) {
    const Cell cell{
        .text = input,
        .format = {static_cast<CellFormat::Decimal>(choice), static_cast<CellFormat::DateOrder>(choice)}};
    const ParsedDate date = ParseDate(cell, {.first_year = 975 * choice, .converts_to_utc = choice > 1});
    Require(std::isfinite(ParseNumber(cell).value + date.value));
    for (const double hour : {date.hour.value_or(0), ParseTime(cell).value}) Require(hour >= 0 && hour < 24);
    std::string storage;
    Require(IsUtf8(LevelKey(cell, static_cast<Matching>(choice % 3), storage)));
  }
  for (const BagItem& item : ParseBag({.text = input}).value_or(std::vector<BagItem>()))
    Require(std::isfinite(item.amount));
}

void Tokens(std::string_view input) {
  if (!IsUtf8(input)) return;
  Tokenizer tokenizer;
  const std::vector<Token>& tokens = tokenizer.Split(input);
  for (const Token& token : tokens)
    Require(!token.text.empty() && IsUtf8(token.text) && !token.text.contains(' '));
  Require(TermFinder().Distinct(tokens, true).size() <= MaxTerms(tokens.size(), true) &&
          CountWords(input) <= input.size());
}

// Calls `read` with the path of a file that holds the input.
template <typename Read>
void AsFile(std::string_view input, const Read& read) {
  const int file = memfd_create("input", 0);
  Require(write(file, input.data(), input.size()) == static_cast<ssize_t>(input.size()));
  try {
    read("/proc/self/fd/" + std::to_string(file));
  } catch (const cli::Failure& failure) {
    Require(*failure.what() != '\0');
  }
  close(file);
}

void Files(std::string_view input) {
  AsFile(input, [](const std::string& path) {
    cli::RowFile file(path, {});
    Table table;
    for (v1::Rows rows; file.Next(rows).value_or(false); rows.Clear()) {
      // A message that does not parse would fail the call with no hint of the cause.
      Require(v1::Rows().ParseFromString(rows.SerializeAsString()));
      ReadLabelledRows(rows, 0, table).IgnoreError();
    }
  });
}

void WordVectorFiles(std::string_view input) {
  AsFile(input, [](const std::string& path) {
    cli::WordVectorFile file(path, 1000);
    for (v1::WordVectors vectors; file.Next(vectors); vectors.Clear())
      Require(vectors.values_size() % vectors.words_size() == 0);
  });
}

}  // namespace

void AddTextTargets(Targets& targets) {
  using std::string_literals::operator""s;
  targets["cells"] = {Cells,
                      {"-$1,200.50", "(83,7 %)", "Fri, 15 Mar 2024 08:30", "2024年3月15日", "01/02/2024",
                       "17-Aug-85 2:30:05.5 pm +02:00", R"({"a": "1e3", "b": true})"}};
  targets["tokenizer"] = {
      Tokens,
      {"It ISN’T good, 'really'! 质量很好👍 Ｃａｆé ไม่ดี",
       "a plain sentence that's long enough to fill more than one block of sixty-four bytes."}};
  targets["files"] = {
      Files,
      {"sep=;\nTitle\n\na;b;c\r\n1,5;\"x\"\"y\";13/01/2024\n;;\nTotal;;3\n", "\"a\"\t\"b\"\n\"1\"\t2\t3\n",
       "{\"a\": 1, \"b\": [\"x\"]}\n{\"b\": null}\n", "+1 qid:3 1:0.5 7:1 # note\n-1\n", "0,2 1:1\n 2:1\n",
       "[{\"a\": {\"b\": \"}\"}},\n {}]", "a  b c\n1 2  3\n4 5 6\n"}};
  targets["word_vectors"] = {
      WordVectorFiles,
      {"2 2\ngood 0.5 1\nbad -1 2e-3\n", "a b 1 2\nc 3 4\n", "1 2\nab \0\0\x80\x3f\0\0\0\x40\n"s}};
}

}  // namespace scorenet::fuzz
