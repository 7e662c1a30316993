"""A client for the frontend/backend protocol that hides no message."""

import socket
import ssl
import struct

# Where in the server's source an error was raised.
LOCATION_FIELDS = "FLR"


def cstring(text):
    return (text if isinstance(text, bytes) else text.encode()) + b"\0"


def parse_report(body):
    """The fields of an error or notice, by their one-letter protocol code."""
    return {
        chr(field[0]): field[1:].decode(errors="backslashreplace")
        for field in body.split(b"\0")
        if field and chr(field[0]) not in LOCATION_FIELDS
    }


def parse_row(body):
    values, at = [], 2
    while at < len(body):
        (size,) = struct.unpack_from("!i", body, at)
        start, at = at + 4, at + 4 + max(size, 0)
        text = body[start:at].decode(errors="backslashreplace")
        values.append(None if size < 0 else text)
    return tuple(values)


class Reply:
    """All that the server sent for one request, as (kind, body) pairs."""

    def __init__(self, messages):
        self.messages = messages

    def bodies(self, kind):
        return [body for k, body in self.messages if k == kind]

    @property
    def chunks(self):
        return self.bodies("d")

    @property
    def data(self):
        return b"".join(self.chunks)

    @property
    def rows(self):
        return [parse_row(body) for body in self.bodies("D")]

    @property
    def tag(self):
        tags = self.bodies("C")
        return tags[-1][:-1].decode() if tags else None

    @property
    def notices(self):
        return self.bodies("N")

    @property
    def error(self):
        """C is the SQLSTATE, M the message, D detail, H hint, W context."""
        return next(iter(self.bodies("E")), None)

    @property
    def sqlstate(self):
        return self.error and self.error["C"]


class Wire:
    def __init__(self, host, port, tls=False, **parameters):
        if host.startswith("/"):
            self.socket = socket.socket(socket.AF_UNIX)
            self.socket.connect(f"{host}/.s.PGSQL.{port}")
        else:
            self.socket = socket.create_connection((host, port))
        self.socket.settimeout(300)
        if tls:
            self.start_tls(tls)
        self.input = self.socket.makefile("rb")
        pairs = b"".join(cstring(k) + cstring(v) for k, v in parameters.items())
        self.send("", struct.pack("!hh", 3, 0) + pairs + b"\0")
        reply = self.finish()
        assert not reply.error, reply.error
        (self.pid,) = struct.unpack_from("!i", reply.bodies("K")[0])

    def start_tls(self, certificate):
        self.send("", struct.pack("!hh", 1234, 5679))
        assert self.socket.recv(1) == b"S"
        context = ssl.create_default_context(cafile=certificate)
        self.socket = context.wrap_socket(self.socket,
                                          server_hostname="localhost")

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.close()

    def close(self):
        """Vanish, with no Terminate message."""
        self.input.close()
        self.socket.close()

    def send(self, kind, body=b""):
        header = kind.encode() + struct.pack("!i", len(body) + 4)
        self.socket.sendall(header + body)

    def send_query(self, sql):
        self.send("Q", cstring(sql))

    def receive(self):
        """The next message, or None once the server has hung up."""
        try:
            header = self.input.read(5)
        except ConnectionResetError:
            return None
        if len(header) < 5:
            return None
        kind = chr(header[0])
        body = self.input.read(int.from_bytes(header[1:], "big") - 4)
        return kind, parse_report(body) if kind in "EN" else body

    def read_until(self, kinds):
        messages = []
        while message := self.receive():
            messages.append(message)
            if message[0] in kinds:
                break
        return messages

    def finish(self, copy_in=None, sync=False):
        """Read up to ReadyForQuery, feeding a COPY FROM STDIN on the way.

        copy_in is bytes, or a list of them with one CopyData message each.
        """
        messages = self.read_until("ZG")
        assert messages, "the server closed the connection"
        if messages[-1][0] == "G":
            for chunk in [copy_in] if isinstance(copy_in, bytes) else copy_in:
                self.send("d", chunk)
            self.send("c")
            if sync:
                self.send("S")
            messages += self.read_until("Z")
        return Reply(messages)

    def query(self, sql, copy_in=None):
        """Use the simple protocol.  An error is part of the reply."""
        self.send_query(sql)
        return self.finish(copy_in)

    def extended(self, sql, copy_in=None):
        self.send("P", b"\0" + cstring(sql) + b"\0\0")
        self.send("B", b"\0\0" + struct.pack("!hhh", 0, 0, 0))
        self.send("D", b"P\0")
        self.send("E", b"\0" + struct.pack("!i", 0))
        self.send("S")
        return self.finish(copy_in, sync=True)

    def run(self, sql, copy_in=None):
        """As query(), for a statement that must succeed."""
        reply = self.query(sql, copy_in)
        assert not reply.error, f"{reply.error} from {sql[:500]}"
        assert reply.messages[-1][0] == "Z", "the server closed the connection"
        return reply

    def value(self, sql):
        """The one value that a query returns, as text."""
        ((value,),) = self.run(sql).rows
        return value
