"""A `serve` process that a simulation talks to, and kills."""

import json
import sys

from tests.harness import start


class Served:
    def __init__(self, *arguments):
        self.arguments = arguments
        self.server = start("serve", *arguments, stdin=-1)

    def kill_during(self, request, is_answered):
        """Then starts it again."""
        self.write(request)
        if is_answered:
            self.server.stdout.readline()
        self.stop_server()
        self.server = start("serve", *self.arguments, stdin=-1)

    def stop_server(self):
        self.server.kill()
        self.server.communicate()

    def send(self, **request):
        self.write(request)
        reply = json.loads(self.server.stdout.readline() or sys.exit(self.server.stderr.read()))
        assert reply["ok"], (request, reply)
        return reply

    def write(self, request):
        print(json.dumps(request), file=self.server.stdin, flush=True)
