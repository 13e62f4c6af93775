"""Hooks and MCP: how a running agent reaches Darwin. Nothing here can approve a proposal.

This file must import nothing, because every hook invocation loads it on the way to `hook_handler`.
"""

__all__ = ["agent_tools", "hook_consumer", "hook_handler", "hook_queue", "installer", "mcp_server", "stop_hook"]
