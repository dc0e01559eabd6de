from playwright.sync_api import expect


def test_a_blocked_thread_s_notice_comes_and_goes_by_itself(visit, open_desk, cast):
    desk = open_desk("factory")
    desk.sync()
    page = visit(cast.reviewer, "/?inbox=all")

    thread = desk.pause(interrupt_before=["review"], context={"needs_review": True})
    expect(page.locator(".notice.blocked")).to_contain_text(thread)

    desk.agent.client.threads.delete(thread)
    desk.sync()
    expect(page.locator(".notice.blocked")).to_have_count(0)
