from xml.etree import ElementTree

import numpy as np

from vidcodex.reports.plots import plot_confusion


def test_users_text_stays_text(tmp_path):
    labels = ["$5 to $\\oops", "<script>", "三振", "bell\x07"]
    plot_confusion(tmp_path / "c.svg", np.eye(4, dtype=int), labels)
    texts = {
        element.text for element in ElementTree.parse(tmp_path / "c.svg").findall(".//{*}text")
    }
    assert {*labels[:3], "bell "} <= texts
