"""Who may talk to Kenang, and whose memory each account opens. It is closed by default."""
