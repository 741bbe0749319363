from transactions.alerts.models import Alert, FraudLabel


def verdicts():
    return dict(FraudLabel.objects.in_force().values_list("transaction", "verdict"))


def test_a_decision_labels_the_row_and_opens_the_next_alert(alerts, analyst, client_of):
    client = client_of(analyst)
    first = client.post(alerts[0].get_absolute_url(), {"verdict": "fraud", "note": "Called the owner"})
    assert first.url == alerts[1].get_absolute_url()
    assert "ZEBEDEE" not in client.get("/alerts/").text
    assert "ZEBEDEE" in client.get("/alerts/?status=confirmed").text

    assert client.post(first.url, {"verdict": "genuine"}).url == "/alerts/"
    assert "ZEBEDEE" in client.get("/alerts/?status=any").text
    assert verdicts() == {alerts[0].transaction_id: "fraud", alerts[1].transaction_id: "genuine"}


def test_the_second_person_to_decide_is_told_and_keeps_their_note(alerts, analyst, api_of, client_of):
    api, url = api_of(analyst), f"/api/v1/alerts/{alerts[0].pk}/"
    assert api.post(f"{url}confirm/").json()["status"] == "confirmed"
    assert api.post(f"{url}dismiss/").status_code == 409

    late = client_of(analyst).post(alerts[0].get_absolute_url(), {"verdict": "genuine", "note": "A known supplier"})
    assert "already been decided" in late.text
    assert "A known supplier" in late.text
    assert list(verdicts().values()) == ["fraud"]


def test_deciding_many_acts_only_on_the_number_shown(alerts, analyst, client_of):
    client = client_of(analyst)
    assert "Decide 1 open alert" in client.get("/alerts/decide/?rule=huge").text
    assert client.post("/alerts/decide/", {"verdict": "genuine", "expected": 3}).status_code == 409
    assert "2 open" in client.get("/alerts/home/").text
    client.post("/alerts/decide/?rule=huge", {"verdict": "genuine", "expected": 1})
    assert list(Alert.objects.open()) == [alerts[1]]


def test_withdrawing_a_label_opens_its_alert_again(alerts, analyst, client_of, customer):
    client, url = client_of(analyst), f"/alerts/transactions/{alerts[0].transaction_id}/"
    client.post(url, {"verdict": "fraud", "seen": 0})
    panel = client.get(f"/alerts/customers/{customer.pk}/").text
    assert "1 open" in panel
    assert "1 transaction is marked as fraud" in panel
    assert client.post(url, {"verdict": "genuine", "seen": 0}).status_code == 409

    client.post(url, {"verdict": "withdrawn", "seen": 1})
    assert (Alert.objects.open().count(), FraudLabel.objects.count(), verdicts()) == (2, 2, {})
