#include "arguments.h"
#include "failure.h"

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape): only if standard error is gone
  scorenet::cli::Arguments arguments;
  try {
    int exit_code = 0;
    const scorenet::cli::Command command = scorenet::cli::ParseFlags(argc, argv, arguments, exit_code);
    if (command != nullptr)
      command(scorenet::Client(arguments.server, arguments.connection).WithNote(arguments.note), arguments);
    return exit_code;
  } catch (const scorenet::cli::HeldBack& held_back) {
    scorenet::cli::Note(held_back.what());
    return 3;
  } catch (const std::exception& error) {
    scorenet::cli::Note(error.what());
    if (std::string_view(error.what()).starts_with("UNAVAILABLE: failed to connect")) {
      scorenet::cli::Note("is a server running at " + arguments.server +
                          ", and does it use TLS? See --server, --ca, --tls and --plaintext");
    }
    if (std::string_view(error.what()).starts_with("UNAUTHENTICATED: the token"))
      scorenet::cli::Note("give it in SCORENET_TOKEN");
    return 1;
  }
}
