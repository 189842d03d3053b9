"""Two replicas on PostgreSQL with a standby stay right, and stay up, through faults."""

import contextlib
import os
import random
import signal
import threading
import time

import grpc
import harness
import pytest
import stock
from postgres import Postgres

ROUNDS = int(os.environ.get("SCORENET_CHAOS_ROUNDS", 1))


class Cluster:
    def __init__(self, stack, folder):
        self.primary = stack.enter_context(Postgres())
        self.standby = stack.enter_context(Postgres(self.primary))
        # The standby comes first, and must be passed over.
        url = f"postgresql:///postgres?user=scorenet&host={self.standby.folder},{self.primary.folder}"
        self.replicas = [stack.enter_context(harness.Server(folder / name, "--database", url)) for name in "ab"]
        self.stubs = [stock.stub(replica.address) for replica in self.replicas]
        self.percent = 5
        # Every answer that a version has given, as (version, probability).
        self.known = set()

    def answer(self, replica, name="m"):
        response = self.stubs[replica].Predict(stock.ask(name), timeout=5, wait_for_ready=True)
        return response.version, response.probabilities[1]

    def retrain(self, replica):
        """A replica may first have to find its database again."""
        self.percent = 5 + (self.percent + 7) % 90
        for attempts_left in reversed(range(100)):
            try:
                version = stock.train_rate(self.stubs[replica], "m", self.percent)
                self.live = self.answer(replica, f"m@{version}")
                return self.known.add(self.live)
            except grpc.RpcError as error:
                if error.code() != grpc.StatusCode.UNAVAILABLE or not attempts_left:
                    raise
                time.sleep(0.1)

    def kill(self, replica):
        self.replicas[replica].restart()

    def terminate(self, replica):
        assert self.replicas[replica].stop() == 0
        self.replicas[replica].__enter__()

    def freeze_replica(self, replica):
        self.replicas[replica].process.send_signal(signal.SIGSTOP)
        self.retrain(1 - replica)
        self.replicas[replica].process.send_signal(signal.SIGCONT)

    def freeze_database(self, _):
        self.primary.signal(signal.SIGSTOP)
        time.sleep(1)
        self.primary.signal(signal.SIGCONT)

    def cut_connections(self, _):
        self.primary.sql("SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE application_name = 'scorenet'")

    def crash_database(self, _):
        self.primary.crash()
        self.primary.start()

    def fail_over(self, replica):
        """The standby misses the last version, and one replica misses the failover until that number is used again."""
        revision = "SELECT revision FROM scorenet_state"
        assert harness.eventually(lambda: self.standby.sql(revision) == self.primary.sql(revision))
        self.standby.crash()
        self.retrain(replica)
        lost = self.live
        assert harness.eventually(lambda: self.answer(1 - replica) == lost)
        self.replicas[1 - replica].process.send_signal(signal.SIGSTOP)
        self.primary.crash()
        self.standby.start()
        self.standby.run("pg_ctl", "promote")
        self.primary = self.standby
        self.retrain(replica)
        self.replicas[1 - replica].process.send_signal(signal.SIGCONT)
        assert self.live[0] == lost[0] and self.live[1] != lost[1]
        assert harness.eventually(
            lambda: all(f"m@{lost[0]}, which was served, is lost" in r.log() for r in self.replicas)
        )


@pytest.mark.parametrize("seed", range(ROUNDS))
def test_no_call_fails_or_is_answered_wrongly_and_the_replicas_agree(tmp_path, seed):
    dice = random.Random(seed)
    with contextlib.ExitStack() as stack:
        cluster = Cluster(stack, tmp_path)
        cluster.retrain(0)
        both = stock.stub(*(replica.address for replica in cluster.replicas))
        answers, errors, done = set(), [], threading.Event()

        def load():
            while not done.is_set():
                try:
                    response = both.Predict(stock.ask("m"), timeout=30)
                    answers.add((response.version, response.probabilities[1]))
                except grpc.RpcError as error:
                    errors.append(error)

        threads = [threading.Thread(target=load) for _ in range(4)]
        for thread in threads:
            thread.start()
            stack.callback(thread.join)
        stack.callback(done.set)

        faults = [cluster.kill, cluster.freeze_replica, cluster.freeze_database, cluster.cut_connections]
        faults += [cluster.crash_database, cluster.fail_over, *[cluster.terminate] * 4]
        dice.shuffle(faults)
        for fault in faults:
            fault(dice.randrange(2))
            cluster.retrain(dice.randrange(2))
            time.sleep(1)
            assert [cluster.answer(0), cluster.answer(1)] == [cluster.live] * 2, fault.__name__
    assert errors == []
    assert answers <= cluster.known
    assert len(answers) >= len(faults)
