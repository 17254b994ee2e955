"""What a running process needs: deadlines, child processes, text and secrets."""
