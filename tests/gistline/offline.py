"""Serves a Bento and asks it, in a new network namespace that has loopback alone."""

import fcntl
import json
import socket
import struct
import sys

from examples.local_service import local_service

SET_FLAGS, UP = 0x8914, 1

assert [name for _, name in socket.if_nameindex() if not name.endswith("0")] == ["lo"]
with socket.socket() as handle:
    fcntl.ioctl(handle, SET_FLAGS, struct.pack("16sH22x", b"lo", UP))
with local_service(sys.argv[1:], cwd="/") as service:
    paths = ("/v1/summarize", "/v1/classify")
    print(json.dumps([service.post(path, texts=["My parcel is late"]) for path in paths]))
