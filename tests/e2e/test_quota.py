"""Elastic quotas, on troupe's own CRDs."""

import json

import harness
from control_plane import wait_until
from harness import QUOTA


class Quotas(harness.Case):
    def test_a_borrower_is_reported_and_gives_back(self):
        self.install_crds("koordinator")
        self.add_node("n1")
        borrower = self.add_quota("borrower", 1, 4)
        self.add_quota("lender", 3, 4)
        args = {"monitorAllQuotas": True, "delayEvictTime": "1s"}
        troupe = self.start(profiles=[{"pluginConfig": [{"name": "ElasticQuota", "args": args}]}])
        self.add_pod("big", cpu=3, labels={f"{QUOTA}name": "borrower"})
        wait_until("its use is published", lambda: borrower().get("status") == {"used": {"cpu": "3"}})
        self.assertEqual(borrower()["metadata"]["annotations"][f"{QUOTA}runtime"], '{"cpu":"3"}')
        self.assertRegex(self.troupe("quota"), r"borrower +cpu=1 +cpu=4 +cpu=3 +cpu=3 +cpu=3\n")
        summary = json.loads(troupe.get("/apis/v1/plugins/ElasticQuota/quotas/borrower?includePods=true"))
        self.assertTrue(summary["podCache"][f"{self.namespace}/big"]["isAssigned"])

        self.add_pod("claim", cpu=3, labels={f"{QUOTA}name": "lender"})
        wait_until("the borrower is evicted", lambda: self.pod("big")["metadata"].get("deletionTimestamp"))
        self.remove_pod("big")
        self.assertEqual(self.node_of("claim"), "n1")
        wait_until("its use is gone", lambda: not borrower()["status"].get("used"))
