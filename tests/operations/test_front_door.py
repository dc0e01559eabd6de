from django.test import Client


def test_a_wrong_host_proxy_origin_or_scheme_names_the_variable_to_set(db, settings):
    client = Client(enforce_csrf_checks=True)
    stranger, proxied = {"Host": "other.example.com"}, {"X-Forwarded-Proto": "https"}
    assert "REVIEW_INBOX_ALLOWED_HOSTS" in client.get("/", headers=stranger).text
    refusal = client.get("/api/v1/items", headers=proxied, REMOTE_ADDR="10.0.0.7").json()
    assert "10.0.0.7, to REVIEW_INBOX_TRUSTED_PROXIES" in refusal["detail"]
    elsewhere = client.post("/login/", headers={"Origin": "https://other.example.com"})
    assert "set REVIEW_INBOX_URL" in elsewhere.text
    settings.CSRF_COOKIE_SECURE = True
    assert "REVIEW_INBOX_URL" in Client(enforce_csrf_checks=True).post("/login/").text
