import Foundation
import LocalResources

/// A real nginx on loopback that serves `www`: over http, and over https with HTTP/2 under a CA made for it.
package final class Nginx: Sendable {
  package let www: Scratch
  package let http: String
  package let https: String
  /// The file to trust.
  package var certificateAuthority: String { home.path + "/ca.pem" }

  private let home: Scratch
  private let process: Subprocess
  private let lifeline: Pipe

  /// - Parameter directives: More lines for the `server` block.
  package init(_ directives: String = "") async throws {
    (www, home) = (try Scratch(), try Scratch())
    let made = try await Subprocess.run(["sh", "-ec", Self.makeCertificates], in: home.url)
    guard made.status == 0 else { throw FixtureError("openssl failed: \(made.err)") }
    // The sockets stay bound until nginx listens, so that no other test is given these ports.
    let sockets = [try ScriptedServer.bindFreePort(), try ScriptedServer.bindFreePort()]
    defer { for socket in sockets { close(socket.descriptor) } }
    var yes: Int32 = 1
    for socket in sockets {
      for option in [SO_REUSEADDR, SO_REUSEPORT] { setsockopt(socket.descriptor, SOL_SOCKET, option, &yes, 4) }
    }
    (http, https) = ("http://127.0.0.1:\(sockets[0].port)", "https://127.0.0.1:\(sockets[1].port)")
    try home.write("nginx.conf", Self.configuration(ports: sockets.map(\.port), root: www.path, directives: directives))
    // The shell ends nginx when its input closes, which also happens if the tests crash.
    lifeline = Pipe()
    let script = "nginx -p \"$PWD\" -c nginx.conf & read _; kill $!; wait"
    process = try Subprocess(["sh", "-c", script], in: home.url, inputPipe: lifeline)
    let (home, process) = (home, process)
    _ = await eventually {
      FileStamp(path: home.path + "/nginx.pid") != nil || process.err.contains("emerg")
        || process.err.contains("not found")
    }
    guard FileStamp(path: home.path + "/nginx.pid") != nil else {
      throw FixtureError("nginx did not start. `make test` installs it. \(process.err)")
    }
  }

  deinit {
    if !process.hasEnded, let pid = (try? home.text("nginx.pid")).flatMap({ Int32($0.trimmed) }) { kill(pid, SIGKILL) }
  }

  /// A line for each finished request: `GET /path 200 HTTP/2.0 <connection number>`.
  package var log: [String] { TextFile.lines(of: (try? home.text("access.log")) ?? "") }

  package func stop() async throws {
    try lifeline.fileHandleForWriting.write(contentsOf: Data("\n".utf8))
    _ = try await process.wait()
  }

  private static let makeCertificates = """
    openssl ecparam -name prime256v1 -genkey -noout -out ca.key
    openssl ecparam -name prime256v1 -genkey -noout -out server.key
    openssl req -x509 -new -key ca.key -subj '/CN=Test CA' -days 2 -out ca.pem
    openssl req -new -key server.key -subj /CN=127.0.0.1 -out server.csr
    echo 'subjectAltName=IP:127.0.0.1,DNS:localhost' > server.ext
    openssl x509 -req -in server.csr -CA ca.pem -CAkey ca.key -set_serial 1 -days 2 -extfile server.ext -out server.pem
    """

  private static func configuration(ports: [Int], root: String, directives: String) -> String {
    """
    daemon off; master_process off; pid nginx.pid; error_log stderr;
    events { worker_connections 1024; }
    http {
      types {
        text/html html; text/css css; text/plain txt; text/javascript js; application/json json; image/png png;
        image/jpeg jpg; image/svg+xml svg; font/ttf ttf; font/woff2 woff2; video/mp4 mp4; video/mp2t ts;
        video/iso.segment m4s; application/vnd.apple.mpegurl m3u8;
      }
      default_type application/octet-stream;
      log_format brief '$request_method $request_uri $status $server_protocol $connection';
      access_log access.log brief;
      client_body_temp_path body; proxy_temp_path proxy; fastcgi_temp_path fastcgi; uwsgi_temp_path uwsgi; scgi_temp_path scgi;
      client_max_body_size 0; keepalive_requests 1000000; sendfile on;
      gzip on; gzip_types application/json; gzip_min_length 200;
      server {
        listen 127.0.0.1:\(ports[0]) reuseport;
        listen 127.0.0.1:\(ports[1]) ssl http2 reuseport;
        ssl_certificate server.pem; ssl_certificate_key server.key;
        root \(root);
        \(directives)
      }
    }
    """
  }
}
