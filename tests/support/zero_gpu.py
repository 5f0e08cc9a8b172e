"""Start the app under the real `spaces` package, on a machine with no GPU. Run as `python -m tests.support.zero_gpu`.

The scheduler is a loopback server, and the two calls that attach a GPU to a fork do nothing. With `emulated`, the
models load onto the package's emulated CUDA, as they do on a Space, and the program ends there.
"""

import json
import os
import sys
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread


class Scheduler(BaseHTTPRequestHandler):
    def do_POST(self):
        with open(os.environ["SCHEDULER_LOG"], "a") as log:
            print(self.path, file=log)
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps({"idle": False, "nvidiaIndex": 0, "nvidiaUUID": "", "allowToken": ""}).encode())


def device_of(adapter):
    holder = getattr(adapter, "network", adapter)
    for name in ("llama", "model", "weights"):
        if weights := getattr(adapter, name, None) or getattr(holder, name, None):
            return weights.device.type
    return None


def main():
    scheduler = HTTPServer(("127.0.0.1", 0), Scheduler)
    Thread(target=scheduler.serve_forever, daemon=True).start()
    os.environ.update(SPACES_ZERO_GPU="true", SPACES_ZERO_DEVICE_API_URL=f"http://127.0.0.1:{scheduler.server_port}")

    import spaces
    import torch

    from core.models import registry
    from demo import server
    from demo.catalogue import Catalogue

    if "emulated" in sys.argv:
        catalogue = Catalogue.from_environment(public=True)
        catalogue.load()
        models = [registry.get(role, spec) for role, spec in catalogue.models()]
        print(json.dumps([device_of(model) for model in models]))
        return
    torch.cuda.is_available = lambda: False
    spaces.zero.torch.init = spaces.zero.torch.move = lambda *_, **__: None
    server.serve()


if __name__ == "__main__":
    main()
