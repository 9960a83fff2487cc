"""The steps that measurements share. Each runs a model or a judge, or prepares for one, and stores a record an item."""
