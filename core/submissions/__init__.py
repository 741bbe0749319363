"""Makes every form act once, however often it is sent. See docs/architecture.md."""
