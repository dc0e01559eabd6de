"""Single sign-on by OpenID Connect. docs/how-to/sso.md says how to set it up."""
