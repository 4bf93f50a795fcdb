"""What a table of ratings or events means. Sniffing proposes a `Plan`, with its doubts; reading obeys one."""
