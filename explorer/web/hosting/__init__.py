"""What a running explorer holds, and who may use it. The server and the UI both build on this."""
