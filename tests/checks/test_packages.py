"""A project outside the checkout builds on the client, then trains and predicts."""

import shutil
import subprocess

import harness


def run(*words, **options):
    done = subprocess.run(list(map(str, words)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def build_and_run_consumer(folder, finding, address, *flags):
    folder.mkdir()
    shutil.copy(harness.ROOT / "client/examples/quick_start.cc", folder)
    (folder / "CMakeLists.txt").write_text(
        f"""cmake_minimum_required(VERSION 4.4)
        project(consumer CXX)
        {finding}
        add_executable(consumer quick_start.cc)
        target_link_libraries(consumer PRIVATE scorenet::client)"""
    )
    run("cmake", "-S", folder, "-B", folder / "build", "-G", "Ninja", *flags)
    run("cmake", "--build", folder / "build")
    assert run(folder / "build/consumer", address).startswith("bad: p(bad) = ")


def test_the_clients_deb_can_be_found_and_linked(server, tmp_path):
    run("cpack", "-B", tmp_path, "-G", "DEB", "-D", "CPACK_COMPONENTS_ALL=client", cwd=harness.ROOT / "build")
    (package,) = tmp_path.glob("libscorenet-dev_*.deb")
    assert "libgrpc++-dev" in run("dpkg-deb", "--field", package, "Depends")
    run("dpkg-deb", "--extract", package, tmp_path / "root")
    finding = "find_package(scorenet 0.2 REQUIRED)"
    build_and_run_consumer(tmp_path / "consumer", finding, server.address, f"-DCMAKE_PREFIX_PATH={tmp_path}/root/usr")
    assert "example" in server.run("list")


def test_the_installed_programs_run_from_any_folder(tmp_path, loans):
    run(
        "cmake",
        "--install",
        harness.ROOT / "build",
        "--prefix",
        tmp_path / "first",
        "--component",
        "programs",
        "--strip",
    )
    prefix = (tmp_path / "first").rename(tmp_path / "moved")
    assert (prefix / "share/scorenet/proto/scorenet/v1/scorenet.proto").exists()
    with harness.Server(tmp_path / "server", binaries=prefix / "bin") as server:
        assert server.json("train", "m", loans, "--label", "status")["live"]


def test_fetch_content_needs_none_of_the_servers_libraries(server, tmp_path):
    commit = run("git", "-C", harness.ROOT, "rev-parse", "HEAD").strip()
    finding = f"""include(FetchContent)
        FetchContent_Declare(scorenet GIT_REPOSITORY {harness.ROOT.as_uri()} GIT_TAG {commit})
        FetchContent_MakeAvailable(scorenet)"""
    hidden = [
        f"-DCMAKE_DISABLE_FIND_PACKAGE_{name}=ON"
        for name in ["hwy", "ICU", "fmt", "spdlog", "SQLite3", "CLI11", "GTest"]
    ]
    build_and_run_consumer(tmp_path / "consumer", finding, server.address, *hidden)
