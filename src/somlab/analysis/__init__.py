"""What a trained map says about its table: numbers only."""
