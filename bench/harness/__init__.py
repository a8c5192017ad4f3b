"""Times howdah and its peers on seeded inputs, and checks that their outputs are equal."""
