"""ResourceClaims, with the real controller making and freeing them."""

import json
import subprocess

import harness
from control_plane import DEVICES, SCHEDULER, gpu_class, gpu_slice, gpu_template, wait_until

TEMPLATED = [{"name": "gpu", "resourceClaimTemplateName": "one"}]


class Devices(harness.Case):
    def setUp(self):
        super().setUp()
        self.claims = f"/apis/{DEVICES}/namespaces/{self.namespace}/resourceclaims"
        self.templates = f"/apis/{DEVICES}/namespaces/{self.namespace}/resourceclaimtemplates"
        self.start_controller("resourceclaim-controller")
        self.addCleanup(self.remove_claims)
        self.add_node("n1")
        self.create(f"/apis/{DEVICES}/deviceclasses", "gpu", **gpu_class("gpu"))
        self.create(f"/apis/{DEVICES}/resourceslices", "n1", **gpu_slice("n1", 1))

    def remove_claims(self):
        """No garbage collector runs, and the next test needs the device."""
        self.call("DELETE", f"{self.pods}?gracePeriodSeconds=0")
        self.call("DELETE", self.claims)
        wait_until("the claims are gone", lambda: not self.call("GET", self.claims)["items"])

    def claim_of(self, pod):
        return next(claim for claim in self.call("GET", self.claims)["items"]
                    if claim["metadata"]["ownerReferences"][0]["name"] == pod)

    def why_one_waits_in(self, saved):
        report = subprocess.run([self.binary, "simulate", "-f", "-", "-o", "json"], input=saved, check=True,
                                stdout=subprocess.PIPE, text=True).stdout
        pod, = json.loads(report)["pods"]
        return pod["message"]

    def test_pods_take_a_device_in_turn_under_the_role_of_kube_scheduler(self):
        # The API server takes the ampersand for a change if the finalizer is added as JSON.
        config = [{"opaque": {"driver": "gpu.example.com", "parameters": {"query": "a&b"}}}]
        self.call("POST", self.templates, gpu_template("one", "gpu", config=config))
        self.start("--scheduler-name", "default-scheduler", user=SCHEDULER)
        self.add_pod("first", resourceClaims=TEMPLATED)
        self.assertEqual(self.node_of("first"), "n1")
        claim = self.claim_of("first")
        self.assertEqual(claim["metadata"]["finalizers"], ["resource.kubernetes.io/delete-protection"])
        self.assertEqual([each["name"] for each in claim["status"]["reservedFor"]], ["first"])
        self.assertEqual(claim["status"]["allocation"]["devices"]["config"], [config[0] | {"source": "FromClaim"}])

        self.add_pod("second", resourceClaims=TEMPLATED)
        self.waits("second", "cannot allocate all claims")
        saved = self.troupe("snapshot")
        self.assertNotIn("a&b", saved)
        self.assertIn("cannot allocate all claims", self.why_one_waits_in(saved))

        self.call("PATCH", f"{self.pods}/first/status", {"status": {"phase": "Succeeded"}})
        self.assertEqual(self.node_of("second"), "n1")

    def test_two_halves_share_a_gpu(self):
        troupe = self.start("--scheduler-name", "default-scheduler")
        half = {"limits": {"example.com/gpu": "1"}, "annotations": {"gpu-fraction": "0.5"}}
        for name in ("a", "b"):
            self.add_pod(name, **half)
            self.node_of(name)
            claim = self.claim_of(name)
            result, = claim["status"]["allocation"]["devices"]["results"]
            self.assertEqual(result["consumedCapacity"], {"memory": "40Gi"})
            self.assertEqual(self.pod(name)["status"]["extendedResourceClaimStatus"], {
                "resourceClaimName": claim["metadata"]["name"],
                "requestMappings": [
                    {"containerName": "main", "resourceName": "example.com/gpu", "requestName": result["request"]}]})
        self.add_pod("c", **half)
        self.waits("c", "cannot allocate all claims")
        self.assertIn("cannot allocate all claims", self.why_one_waits_in(troupe.get("/api/v1/export")))
        self.remove_pod("a")
        # As the garbage collector would.
        self.call("DELETE", f"{self.claims}/{self.claim_of('a')['metadata']['name']}")
        self.assertEqual(self.node_of("c"), "n1")
