"""The audit: further fits that test a curve's peak against noise, and find what made it."""
