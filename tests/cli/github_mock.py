"""A stand-in for GitHub on loopback.

It has the API for one pull request's comments, the project's private repository, and whittle's public one with the
files of its releases.
"""

import base64
import json
import re
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qs, urlsplit

REPOSITORY = "team/project"
WHITTLE_REPOSITORY = "tools/whittle"
PULL_REQUEST = 7
WORKFLOW_BOT = {"id": 100, "login": "github-actions[bot]", "type": "Bot"}
OTHER_BOT = {"id": 200, "login": "coverage[bot]", "type": "Bot"}
PERSON = {"id": 300, "login": "reviewer", "type": "User"}
JOB_TOKEN, FORK_TOKEN, PERSONAL_TOKEN = "job-token", "read-only-token", "personal-token"
ACCOUNTS = {JOB_TOKEN: WORKFLOW_BOT, FORK_TOKEN: WORKFLOW_BOT, PERSONAL_TOKEN: PERSON}
LONGEST_COMMENT = 65536
STORAGE = "/storage"  # GitHub redirects each download to another host.


def git_authorization(token):
    return "Basic " + base64.b64encode(f"x-access-token:{token}".encode()).decode()


class GitHub(HTTPServer):
    """Serves the git repository in `folder`. `faults` maps a method of the API to the raw bytes that answer it."""

    def __init__(self, folder, environment):
        super().__init__(("127.0.0.1", 0), Handler)
        self.folder = folder
        self.environment = environment
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.comments = []
        self.api_requests = []
        self.faults = {}
        self.whittle_folder = None
        self.files = {}  # By path: the content, or a list of the statuses and contents that answer in turn.
        self.public_requests = []  # The path and the headers of each request that needs no account.
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def close(self):
        self.shutdown()
        self.server_close()

    def add_release_file(self, tag, name, content):
        path = f"/{WHITTLE_REPOSITORY}/releases/download/{tag}/{name}"
        self.files[path] = content
        return self.url + path

    def downloads(self, name):
        return sum(path.startswith(STORAGE) and path.endswith(name) for path, _ in self.public_requests)

    def add_comment(self, user, body):
        self.comments.append({"id": 1000 + len(self.comments), "user": user, "body": body})
        return self.comments[-1]

    def answer(self, method, url, token, request):
        """The status and the JSON of the API's answer, at the paths of an Enterprise Server."""
        if token not in ACCOUNTS:
            return 401, {"message": "Bad credentials"}
        if (method, url.path) == ("POST", "/api/graphql"):
            return 200, {"data": {"viewer": {"databaseId": ACCOUNTS[token]["id"]}}}
        issues = f"/api/v3/repos/{REPOSITORY}/issues"
        is_list = url.path == f"{issues}/{PULL_REQUEST}/comments"
        if method == "GET" and is_list:
            query = {name: int(values[0]) for name, values in parse_qs(url.query).items()}
            size = min(query.get("per_page", 30), 100)
            return 200, self.comments[(query.get("page", 1) - 1) * size:][:size]
        if token == FORK_TOKEN:
            return 403, {"message": "Resource not accessible by integration"}
        if request and len(request["body"]) > LONGEST_COMMENT:
            return 422, {"message": "Body is too long"}
        if method == "POST" and is_list:
            return 201, self.add_comment(ACCOUNTS[token], request["body"])
        for comment in self.comments:  # Whoever may write can edit anyone's comment.
            if (method, url.path) == ("PATCH", f"{issues}/comments/{comment['id']}"):
                comment["body"] = request["body"]
                return 200, comment
        return 404, {"message": "Not Found"}


class Handler(BaseHTTPRequestHandler):
    def serve(self):
        url = urlsplit(self.path)
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if url.path.startswith(f"/{REPOSITORY}/"):
            if self.headers.get_all("Authorization") not in ([git_authorization(token)] for token in ACCOUNTS):
                return self.reply(403, b"\r\n")
            return self.serve_git(REPOSITORY, self.server.folder, url, body)
        if not url.path.startswith("/api/"):
            return self.serve_public(url, body)
        self.server.api_requests.append(self.command)
        if self.command in self.server.faults:
            return self.wfile.write(self.server.faults[self.command])
        token = self.headers.get("Authorization", "").removeprefix("Bearer ")
        status, answer = self.server.answer(self.command, url, token, json.loads(body or "null"))
        self.reply(status, b"Content-Type: application/json\r\n\r\n" + json.dumps(answer).encode())

    do_GET = do_POST = do_PATCH = serve

    def serve_public(self, url, body):
        self.server.public_requests.append((url.path, str(self.headers)))
        if url.path in self.server.files:
            return self.reply(302, f"Location: {self.server.url}{STORAGE}{url.path}\r\n\r\n".encode())
        if url.path.startswith(STORAGE):
            answer = self.server.files[url.path.removeprefix(STORAGE)]
            answer = answer.pop(0) if isinstance(answer, list) else answer
            return self.reply(answer, b"\r\n") if isinstance(answer, int) else self.reply(200, b"\r\n" + answer)
        if self.server.whittle_folder and "/releases/" not in url.path:
            return self.serve_git(WHITTLE_REPOSITORY, self.server.whittle_folder, url, body)
        self.reply(404, b"\r\n")

    def serve_git(self, repository, folder, url, body):
        request = {"REQUEST_METHOD": self.command, "QUERY_STRING": url.query,
                   "PATH_INFO": re.sub(f"^/{repository}", "/.git", url.path),
                   "CONTENT_TYPE": self.headers.get("Content-Type", ""),
                   "HTTP_CONTENT_ENCODING": self.headers.get("Content-Encoding", ""),
                   "GIT_PROTOCOL": self.headers.get("Git-Protocol", ""),
                   "GIT_PROJECT_ROOT": str(folder), "GIT_HTTP_EXPORT_ALL": "1"}
        self.reply(200, subprocess.run(["git", "http-backend"], input=body, env=self.server.environment | request,
                                       capture_output=True).stdout)

    def reply(self, status, headers_and_body):
        self.wfile.write(f"HTTP/1.0 {status} -\r\n".encode() + headers_and_body)

    def log_message(self, *_):
        pass
