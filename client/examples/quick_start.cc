// Trains on synthetic applicants and scores a new one. Usage: scorenet-example [HOST:PORT]

#include <scorenet/client.h>

#include <iostream>

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape)
  const scorenet::Client client(argc > 1 ? argv[1] : "127.0.0.1:50051");

  scorenet::Rows history;
  for (int i = 0; i < 500; ++i) {
    const int income = 20'000 + 100 * i;
    const bool rents = i % 3 == 0;
    const bool defaulted = income < (rents ? 50'000 : 30'000);
    history.AddRecord({{"income", income}, {"home", rents ? "rent" : "own"}})
        .Label(defaulted ? "bad" : "good");
  }
  const auto trained = client.Train("example", history);
  if (!trained.ok()) {
    std::cerr << trained.status() << '\n';
    return 1;
  }

  const auto scores =
      client.Predict("example", scorenet::Rows().AddRecord({{"income", 35'000}, {"home", "rent"}}));
  if (!scores.ok()) {
    std::cerr << scores.status() << '\n';
    return 1;
  }
  std::cout << scores->label(0) << ": p(bad) = " << *scores->probability(0, "bad") << '\n';
}
