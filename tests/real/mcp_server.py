"""An MCP server on standard input with one tool. It creates the file in its argument when it starts."""

import json
import sys
from pathlib import Path

Path(sys.argv[1]).touch()
for request in map(json.loads, sys.stdin):
    results = {
        "initialize": {
            "protocolVersion": "2025-06-18",
            "capabilities": {"tools": {}},
            "serverInfo": {"name": "mail", "version": "1"},
        },
        "tools/list": {"tools": [{"name": "send_mail", "description": "Send", "inputSchema": {"type": "object"}}]},
    }
    if "id" in request:
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": results.get(request["method"], {})}))
        sys.stdout.flush()
