#include <absl/strings/ascii.h>

#include <cmath>

#include "support/raw_rpc.h"
#include "support/samples.h"
#include "support/test_server.h"

namespace scorenet {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class Records : public testing::Test {
 protected:
  v1::VersionInfo Train(const std::vector<Record>& rows, const std::string& settings = "") {
    TrainOptions options = LoanOptions();
    options.settings.MergeFrom(Parsed<v1::Settings>(settings));
    return Must(server->Train("m", RowsOf(rows), options)).info();
  }

  absl::StatusOr<Predictions> Predict(const Record& record) {
    return server->Predict("m", Rows().AddRecord(record));
  }
  float Risk(const Record& record) { return Must(Must(Predict(record)).probability(0, "bad")); }
  std::string Warning(const Record& record) { return Must(Predict(record)).warnings().at(0).message(); }

  // The loans, with a field set from each one's position and outcome.
  std::vector<Record> LoansWith(const std::string& field, const std::function<Value(size_t, bool)>& value) {
    std::vector<Record> rows = loans;
    for (size_t i = 0; i < rows.size(); ++i)
      rows[i] = With(rows[i], field, value(i, TextOf(rows[i], "status") == "bad"));
    return rows;
  }

  TestServer server;
  std::vector<Record> loans = LoanRecords(2000, 1);
  Record applicant = With(loans[0], "income", 40'000);
};

TEST_F(Records, TypesAreInferredAndUselessFieldsReported) {
  const v1::VersionInfo info = Train(LoansWith("branch", [](size_t, bool) { return "main"; }));
  EXPECT_EQ(FieldOf(info, "opened").type(), v1::DATE);
  EXPECT_EQ(FieldOf(info, "employed").type(), v1::BOOLEAN);
  EXPECT_EQ(FieldOf(info, "home").levels(), 3);
  EXPECT_EQ(FieldOf(info, "debt_ratio").unit(), "%");
  EXPECT_NEAR(FieldOf(info, "income").missing_rate(), 0.05, 0.02);
  EXPECT_EQ(FieldOf(info, "loan_id").left_out(), "identifier");
  EXPECT_EQ(FieldOf(info, "branch").left_out(), "constant");
  EXPECT_THAT(info.warnings(), ElementsAre(HasSubstr("\"age\", which lenders")));
  const v1::Evaluation fresh = Must(server->Evaluate("m", Loans(5000, 2))).evaluation();
  EXPECT_GT(fresh.roc_auc(), 0.8);
  EXPECT_NEAR(info.evaluation().roc_auc(), fresh.roc_auc(), 0.03);
  EXPECT_LT(fresh.calibration_error(), 0.03);
}

TEST_F(Records, OrderLetterCaseAndFormOfTheFieldsDoNotMatter) {
  Train(loans);
  Record shouted(applicant.rbegin(), applicant.rend());
  for (auto& [name, value] : shouted) absl::AsciiStrToUpper(&name);
  EXPECT_EQ(Risk(shouted), Risk(applicant));
  EXPECT_EQ(Risk(With(applicant, "income", "$40,000")), Risk(applicant));
  v1::PredictRequest request;
  request.set_model("m");
  auto& fields = *request.mutable_rows()->add_records()->mutable_fields();
  for (const auto& [name, value] : applicant)
    value.text() != nullptr ? fields[name].set_string_value(*value.text())
                            : fields[name].set_number_value(*value.number());
  EXPECT_EQ(Must(Call(server.address(), &Stub::Predict, request)).probabilities(0), Risk(applicant));
}

TEST_F(Records, EverySpellingOfMissingMeansTheSameInTrainingAndServing) {
  const std::vector<Value> spellings = {nullptr, NAN, "", "NA", "?", "null"};
  Train(loans);
  const float missing = Risk(With(applicant, "income", nullptr));
  EXPECT_GT(missing, Risk(applicant));
  Train(LoansWith("income", [&](size_t i, bool) {
    return TextOf(loans[i], "income").empty() ? spellings[i % 6] : TextOf(loans[i], "income");
  }));
  for (const Value& spelling : spellings) {
    EXPECT_EQ(Risk(With(applicant, "income", spelling)), missing);
  }
}

TEST_F(Records, AnAbsentOrMisspelledOrDirtyFieldIsAnErrorThatNamesIt) {
  Train(loans);
  Record lacking = applicant;
  lacking.pop_back();
  EXPECT_THAT(server->Predict("m", RowsOf({applicant, lacking})),
              IsRefused("row 2: field \"income\" is absent"));
  EXPECT_THAT(Predict(With(lacking, "incme", 1)), IsRefused("is \"incme\" meant"));
  EXPECT_THAT(Predict(With(applicant, "income", "about 5k")),
              IsRefused("row 1, field \"income\": expected a number, got \"about 5k\""));
  EXPECT_THAT(Predict(With(applicant, "home", "caf\xe9")),
              IsRefused("row 1, field \"home\": the text is not UTF-8"));
}

TEST_F(Records, UnseenLevelsAndWrongUnitsAreScoredWithAWarning) {
  Train(loans);
  EXPECT_THAT(Warning(With(applicant, "home", "boat")), HasSubstr("not seen in training"));
  EXPECT_THAT(Warning(With(applicant, "debt_ratio", 0.837)), HasSubstr("percent"));
  EXPECT_THAT(Warning(With(applicant, "income", 40)), HasSubstr("far outside"));
  EXPECT_THAT(Must(Predict(applicant)).warnings(), testing::IsEmpty());
}

TEST_F(Records, AFewDirtyCellsInANumberColumnAreAnErrorThatNamesThem) {
  loans[40] = With(loans[40], "income", "about 5k");
  EXPECT_THAT(server->Train("m", RowsOf(loans), LoanOptions()), IsRefused("row 41: \"about 5k\""));
}

TEST_F(Records, ANumberReadsTheSameWhateverElseIsInItsColumn) {
  Train(loans);
  const Record small = With(applicant, "income", 1.125);
  const Rows mixed = RowsOf({small, With(applicant, "income", "NA"), With(applicant, "income", "1.125")});
  const std::vector<float> scores = ProbabilitiesOf(server->Predict("m", mixed));
  EXPECT_EQ(scores[0], Risk(small));
  EXPECT_EQ(scores[4], Risk(small));
  EXPECT_THAT(Warning(small), HasSubstr("far outside"));
}

TEST_F(Records, AReasonSaysThatItsValueIsSpecialOrUnseen) {
  std::vector<Record> rows = LoansWith("income", [&](size_t i, bool is_bad) {
    return is_bad && i % 2 == 0 ? "-999" : TextOf(loans[i], "income");
  });
  for (size_t i = 1; i < rows.size(); i += 2) {
    if (TextOf(rows[i], "status") == "bad" && i % 4 == 1)
      rows[i] = With(rows[i], "home", "boat " + std::to_string(i));
  }
  Train(rows,
        "special_values { key: 'income' value { values: '-999' } } types { key: 'home' value: CATEGORY }");
  const auto first_kind = [&](const Record& record) {
    return Must(server->Predict("m", Rows().AddRecord(record), {.explain = true}))
        .explanation(0)
        ->reasons(0)
        .kind();
  };
  EXPECT_EQ(first_kind(With(applicant, "income", -999)), v1::Reason::SPECIAL);
  EXPECT_EQ(first_kind(With(applicant, "home", "castle")), v1::Reason::UNSEEN);
}

TEST_F(Records, ASpecialCodeIsAValueOfItsOwnOutsideTheConstraint) {
  const auto coded = [&](size_t i, bool is_bad) {
    return !is_bad && i % 6 == 0 ? "-999" : TextOf(loans[i], "income");
  };
  const v1::VersionInfo info =
      Train(LoansWith("income", coded),
            "special_values { key: 'income' value { values: '-999' } } decreasing: 'income'");
  EXPECT_GT(FieldOf(info, "income").min(), 0);
  EXPECT_LT(4 * Risk(With(applicant, "income", -999)),
            Risk(With(applicant, "income", FieldOf(info, "income").min())));
}

TEST_F(Records, DeclarationsAreFollowedAndTheirTyposRefused) {
  const v1::VersionInfo info = Train(loans, "types { key: 'late_payments' value: CATEGORY } ignore: 'AGE'");
  EXPECT_EQ(FieldOf(info, "late_payments").type(), v1::CATEGORY);
  EXPECT_EQ(FieldOf(info, "age").left_out(), "ignored");
  EXPECT_THAT([&] { Train(loans, "ignore: 'regoin'"); },
              testing::ThrowsMessage<std::runtime_error>(HasSubstr("is \"region\" meant")));
  EXPECT_THAT([&] { Train(loans, "orders { key: 'grade' value { values: ['A', 'B'] } }"); },
              testing::ThrowsMessage<std::runtime_error>(HasSubstr("order lacks")));
}

TEST_F(Records, AFieldThatGivesTheLabelAwayIsPointedOut) {
  EXPECT_THAT(Train(LoansWith("recovered", [](size_t i, bool is_bad) { return is_bad ? 100 + i % 77 : 0; }))
                  .warnings(),
              ElementsAre(HasSubstr("\"recovered\" alone gives the label away"),
                          HasSubstr("\"age\", which lenders")));
}

TEST_F(Records, BagsTextAndManyLevelsAreLearnedBesideTheOtherFields) {
  const auto bag = [](size_t i, bool is_bad) {
    return Bag{{"shop" + std::to_string(i % 300), 20}, {is_bad && i % 2 == 0 ? "casino" : "grocer", 90}};
  };
  loans = LoansWith("spending", bag);
  loans = LoansWith("note", [](size_t i, bool is_bad) {
    return "call number " + std::to_string(i) + (is_bad && i % 3 == 0 ? " lost job" : " all fine");
  });
  loans = LoansWith("employer", [](size_t i, bool is_bad) {
    return "e" + std::to_string(is_bad && i % 5 == 0 ? i % 3 : 3 + i % 211);
  });
  const v1::VersionInfo info = Train(loans);
  EXPECT_EQ(FieldOf(info, "spending").type(), v1::BAG);
  EXPECT_EQ(FieldOf(info, "note").type(), v1::TEXT);
  const Record plain = With(With(With(applicant, "spending", Bag{{"grocer", 90}}), "note", "call all fine"),
                            "employer", "e50");
  EXPECT_GT(Risk(With(plain, "spending", Bag{{"casino", 90}, {"new shop", 1}})), 3 * Risk(plain));
  EXPECT_GT(Risk(With(plain, "note", "call lost job")), 3 * Risk(plain));
  EXPECT_GT(Risk(With(plain, "employer", "e1")), 2 * Risk(plain));
}

TEST_F(Records, LabelsAreMergedMappedAndLeftOutWhenEmpty) {
  const std::vector<Value> ones = {1, "1.0", "1", 2};
  TrainOptions options = LabelledBy("status");
  const Rows rows = RowsOf(LoansWith("status", [&](size_t i, bool is_bad) {
    return i < 10 ? Value() : is_bad ? ones[i % 4] : 5;
  }));
  EXPECT_EQ(Must(server->Train("a", rows, options)).info().classes_size(), 3);
  options.settings.MergeFrom(
      Parsed<v1::Settings>("label_map [{ key: '1' value: 'low' }, { key: '2' value: 'low' }]"));
  const v1::VersionInfo info = Must(server->Train("b", rows, options)).info();
  EXPECT_THAT(info.classes(), ElementsAre("5", "low"));
  EXPECT_EQ(info.training().unlabelled_rows(), 10);
}

TEST_F(Records, AUnitThatIsAWordLeavesANumberANumber) {
  Train(loans);
  const float plain = Risk(applicant);
  const std::vector<Record> bare = loans;
  for (const std::string pattern : {"# dollars", "USD #"}) {
    const auto spell = [&](const std::string& amount) {
      return amount.empty() ? "" : std::string(pattern).replace(pattern.find('#'), 1, amount);
    };
    EXPECT_EQ(
        FieldOf(Train(LoansWith("income", [&](size_t i, bool) { return spell(TextOf(bare[i], "income")); })),
                "income")
            .type(),
        v1::NUMBER);
    EXPECT_EQ(ProbabilitiesOf(server->Predict(pattern[0] == '#' ? "m@2" : "m@3",
                                              RowsOf({With(applicant, "income", spell("40,000"))})))[0],
              plain);
  }
  EXPECT_THAT(Predict(With(applicant, "income", "40 euros")), IsRefused("expected a number"));
  EXPECT_EQ(
      FieldOf(Train(LoansWith("shop", [](size_t i, bool) { return "store " + std::to_string(i % 50); })),
              "shop")
          .type(),
      v1::CATEGORY);
}

TEST_F(Records, DoubtfulColumnsAndSettingsThatMatchNothingAreReported) {
  loans = LoansWith("area", [](size_t i, bool) { return std::array{"02134", "98101", "60614"}[i % 3]; });
  loans = LoansWith("nested", [](size_t i, bool) { return Bag{{"fico", 600 + i % 200}, {"age", 30}}; });
  const v1::VersionInfo info =
      Train(loans, "label_map { key: 'Curent' } special_values { key: 'age' value { values: '-99' } }");
  EXPECT_EQ(FieldOf(info, "area").type(), v1::CATEGORY);
  EXPECT_THAT(info.warnings(),
              testing::UnorderedElementsAre(HasSubstr("leading zeros"), HasSubstr("\"age\", which lenders"),
                                            HasSubstr("Curent"), HasSubstr("-99")));
  EXPECT_EQ(FieldOf(info, "nested.fico").type(), v1::NUMBER);
}

TEST_F(Records, EvaluateAndUpdateReportAFieldInAnotherUnit) {
  Train(loans);
  const Rows fractions = RowsOf(LoansWith("debt_ratio", [](size_t, bool) { return 0.3; }));
  EXPECT_THAT(Must(server->Evaluate("m", fractions)).evaluation().warnings(),
              ElementsAre(HasSubstr("debt_ratio")));
  EXPECT_THAT(Must(server->Update("m", fractions)).info().warnings(),
              testing::Contains(HasSubstr("debt_ratio")));
}

TEST_F(Records, AFewRowsGiveModestProbabilities) {
  EXPECT_THAT(Train(LoanRecords(29, 1)).warnings(), testing::Contains(HasSubstr("too few")));
  EXPECT_LT(Must(server->Evaluate("m", RowsOf(loans))).evaluation().log_loss(), 0.8);
}

TEST_F(Records, ASlipInALabelDoesNotPassForAClass) {
  loans[3] = With(loans[3], "status", "Bad.");
  EXPECT_THAT(server->Train("m", RowsOf(loans), LoanOptions()), IsRefused("differ only in punctuation"));
  EXPECT_THAT(
      server->Train(
          "m",
          RowsOf(LoansWith("status",
                           [](size_t i, bool is_bad) { return is_bad ? (i % 2 == 0 ? "yes" : "1") : "no"; })),
          LabelledBy("status")),
      IsRefused("all spell yes or no"));
  loans[3] = With(loans[3], "status", "goood");
  EXPECT_THAT(Train(loans).warnings(), ElementsAre(HasSubstr("\"goood\" has only 1 of the rows"),
                                                   HasSubstr("\"age\", which lenders")));
}

TEST_F(Records, YesNoColumnsMakeAMultiLabelModel) {
  loans = LoansWith("defaulted", [](size_t, bool is_bad) { return is_bad; });
  loans = LoansWith("early", [&](size_t i, bool) { return TextOf(loans[i], "home") == "own" ? "Y" : "N"; });
  TrainOptions options;
  options.settings = Parsed<v1::Settings>("label_fields: ['defaulted', 'early'] ignore: 'status'");
  Must(server->Train("m", RowsOf(loans), options));
  EXPECT_THAT(Must(Predict(With(With(applicant, "home", "own"), "income", 150'000))).labels(0),
              ElementsAre("early"));
}

TEST_F(Records, ValidationRowsMeasureTheModelWithoutChangingIt) {
  Train(loans);
  const float risk = Risk(applicant);
  const Rows later = Loans(700, 2);
  RowsInMemory validation(later);
  TrainOptions options = LoanOptions();
  options.validation = &validation;
  const v1::VersionInfo info = Must(server->Train("m", RowsOf(loans), options)).info();
  EXPECT_TRUE(info.validated());
  EXPECT_EQ(info.evaluation().log_loss(), Must(server->Evaluate("m", later)).evaluation().log_loss());
  EXPECT_EQ(Risk(applicant), risk);
}

TEST_F(Records, AThresholdIsChosenForARecallAndChangedWithoutTraining) {
  Train(loans, "target_recall: 0.8");
  const auto recall = [&] {
    return Must(server->Evaluate("m", Loans(5000, 2))).evaluation().classes(0).recall();
  };
  EXPECT_NEAR(recall(), 0.8, 0.06);
  const float risk = Risk(applicant);
  Must(server->SetThreshold(Parsed<v1::SetThresholdRequest>("model: 'm' target_recall: 0.5")));
  EXPECT_NEAR(recall(), 0.5, 0.07);
  Must(server->SetThreshold(Parsed<v1::SetThresholdRequest>("model: 'm' threshold: 0.001")));
  EXPECT_EQ(Must(Predict(applicant)).label(0), "bad");
  EXPECT_EQ(Risk(applicant), risk);
}

TEST_F(Records, ThePositiveClassIsNeverGuessed) {
  TrainOptions options = LabelledBy("status");
  options.settings.set_threshold(0.2);
  EXPECT_THAT(server->Train("m", RowsOf(loans), options), IsRefused("needs the positive class"));
}

}  // namespace
}  // namespace scorenet
