import Foundation
import LocalResources
import TestSupport

func fail(_ problem: String) -> Never {
  print("FAILED: \(problem)")
  fflush(nil)
  _exit(1)
}

/// Makes one request of a kind chosen by its number, and checks what comes back.
final class Traffic: Sendable {
  let fixtures: FixtureService
  let outcomes = Synchronized<[String: Int]>([:])
  private let files: Scratch
  private let nginx: Nginx
  private let targets: [(address: String, body: Data)]
  private let collector = Collector()
  private let plain: URLSession
  private let delegated: URLSession

  init() async throws {
    (files, nginx) = (try Scratch(), try await Nginx("access_log off; location = /hop { return 302 /fixture-0; }"))
    var random = SeededGenerator(seed: 1)
    var targets: [(address: String, body: Data)] = []
    for (number, size) in [10, 2_000, 2_001, 30_000, 300_000].enumerated() {
      let (local, remote) = (random.data(count: size), random.data(count: size))
      for name in ["fixture-\(number)", "fixture-\(number)~POST"] { try files.write(name, local) }
      try nginx.www.write("remote-\(number)", remote)
      targets += [("/fixture-\(number)", local), ("/remote-\(number)", remote)]
    }
    let scripted = [
      "moved": "HTTP/1.1 307\nLocation: /remote-1", "slow": "Fixture-Delay: 1ms",
      "events.jsonl": "Fixture-Interval: 0.2ms",
      "denied": "HTTP/1.1 401\nWWW-Authenticate: Basic realm=r",
    ]
    for (name, headers) in scripted {
      try files.write(name, "1\n2\n3\n")
      try files.write(name + ".headers", headers)
      targets.append(("/" + name, name == "moved" ? targets[3].body : Data("1\n2\n3\n".utf8)))
    }
    self.targets = targets + [("/hop", targets[0].body)]
    fixtures = try files.service(.online)
    if CommandLine.arguments.contains("--all-sessions") {
      // Under this the sessions' only other way is to the same loopback server.
      fixtures.install(allSessions: true)
      (plain, delegated) = (
        URLSession(configuration: .ephemeral),
        URLSession(configuration: .default, delegate: collector, delegateQueue: nil)
      )
    } else {
      (plain, delegated) = (fixtures.session(), fixtures.session(delegate: collector))
    }
  }

  func send(_ number: Int) async {
    var random = SeededGenerator(seed: UInt64(number))
    let target = targets[Int.random(in: targets.indices, using: &random)]
    let request = URLRequest(url: url(nginx.http + target.address))
    let cancelAfter: Int? =
      Int.random(in: 0..<3, using: &random) == 0
      ? Int.random(in: 0..<1 << Int.random(in: 1...15, using: &random), using: &random) : nil
    let (style, suspends) = (Int.random(in: 0..<7, using: &random), Int.random(in: 0..<10, using: &random) == 0)
    let end = End()
    let cancel: @Sendable () -> Void
    if style < 3 {
      let task = Task {
        await end.report {
          try await self.awaited(request, style: style, isLocal: target.address.hasPrefix("/fixture"))
        }
      }
      cancel = { task.cancel() }
    } else {
      let task = makeTask(request, style: style, end: end)
      task.resume()
      if suspends {
        task.suspend()
        task.resume()
      }
      cancel = { task.cancel() }
    }
    if let cancelAfter {
      DispatchQueue.global().asyncAfter(deadline: .now() + .microseconds(cancelAfter), execute: cancel)
    }
    do {
      guard try await end.result.value() == target.body else {
        fail("request \(number), for \(target.address), got a wrong body")
      }
      outcomes.withLock { $0["answered", default: 0] += 1 }
    } catch {
      guard cancelAfter != nil, (error as? URLError)?.code == .cancelled else {
        fail("request \(number), for \(target.address): \(error)")
      }
      outcomes.withLock { $0["cancelled", default: 0] += 1 }
    }
  }

  private func awaited(_ request: URLRequest, style: Int, isLocal: Bool) async throws -> Data {
    if style == 0 { return try await plain.data(for: request).0 }
    if style == 1 { return try take(await plain.download(for: request).0) }
    guard isLocal else { return try await fixtures.data(for: request).0 }
    var upload = request
    upload.httpMethod = "POST"
    return try await plain.upload(for: upload, from: Data("sent".utf8)).0
  }

  private func makeTask(_ request: URLRequest, style: Int, end: End) -> URLSessionTask {
    switch style {
    case 3:
      return plain.dataTask(with: request) { data, _, error in
        end.report(error.map(Result.failure) ?? .success(data ?? Data()))
      }
    case 4:
      return plain.downloadTask(with: request) { file, _, error in
        end.report(error.map(Result.failure) ?? Result { try file.map(take) ?? Data() })
      }
    default:
      let task: URLSessionTask = style == 5 ? delegated.dataTask(with: request) : delegated.downloadTask(with: request)
      collector.open.withLock { $0[task.taskIdentifier] = (end, Data()) }
      return task
    }
  }
}

func take(_ file: URL) throws -> Data {
  defer { unlink(file.path) }
  return try Descriptors.briefly { try Data(contentsOf: file) }
}

private final class End: Sendable {
  let result = Promise<Data>()
  private let reports = Synchronized(0)

  func report(_ outcome: Result<Data, any Error>) {
    reports.withLock { reports in
      reports += 1
      if reports > 1 { fail("a request ended twice") }
    }
    result.resolve(outcome)
  }

  func report(_ work: () async throws -> Data) async {
    do { report(.success(try await work())) } catch { report(.failure(error)) }
  }
}

private final class Collector: NSObject, URLSessionDataDelegate, URLSessionDownloadDelegate, Sendable {
  let open = Synchronized<[Int: (end: End, body: Data)]>([:])

  func urlSession(_ session: URLSession, dataTask: URLSessionDataTask, didReceive data: Data) {
    append(data, to: dataTask)
  }

  func urlSession(_ session: URLSession, downloadTask: URLSessionDownloadTask, didFinishDownloadingTo location: URL) {
    append((try? take(location)) ?? Data(), to: downloadTask)
  }

  func urlSession(_ session: URLSession, task: URLSessionTask, didCompleteWithError error: (any Error)?) {
    guard let (end, body) = open.withLock({ $0.removeValue(forKey: task.taskIdentifier) }) else {
      fail("a task ended twice")
    }
    end.report(error.map(Result.failure) ?? .success(body))
  }

  private func append(_ data: Data, to task: URLSessionTask) {
    if open.withLock({ $0[task.taskIdentifier]?.body.append(data) }) == nil { fail("data came after a task's end") }
  }
}
