"""The three durable stages that every platform shares: ingest, turn and deliver.

Incoming ─► ingest ─► inbox ─► turn ─► outbox ─► deliver ─► Outgoing
"""
