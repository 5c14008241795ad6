"""The first-names study: fine-tune, audit every checkpoint, and follow the effect up."""
