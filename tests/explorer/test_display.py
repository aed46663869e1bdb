from explorer.engine.display import readable_url


def test_letters_in_a_url_are_spelled_out_and_other_escapes_stay():
    assert readable_url("/caf%C3%A9/%E6%97%A5%E6%9C%AC") == "/café/日本"
    misleading = "/a%2Fb%20c%E2%80%AE%E2%88%95%E9"
    assert readable_url(misleading) == misleading
