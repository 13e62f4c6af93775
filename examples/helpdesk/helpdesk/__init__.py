"""A made-up team's additions to Darwin. docs/extending.md walks through them."""
