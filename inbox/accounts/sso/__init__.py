"""Single sign-on by OpenID Connect. docs/sso.md says how to set it up."""
