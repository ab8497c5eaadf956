import Foundation
import LocalResources
import TestSupport

/// Measurements that need a process in which nothing has happened yet.
enum FreshProcess {
  /// The child's side. It prints microseconds, and the most private memory that it was seen to hold, in MB.
  static func run(_ how: String, folder: String, address: String, size: Int) async throws {
    let peak = Synchronized<Int>(0)
    if size > sampleBody.count {
      Thread.detachNewThread {
        while usleep(2000) == 0 { peak.withLock { $0 = max($0, Footprint().megabytes) } }
      }
    }
    let elapsed: Double = try await time {
      let counter = how == "delegate" || how == "record" ? Counter() : nil
      let mode: FixtureMode = how == "record" ? .record : url(address).host == "127.0.0.1" ? .online : .offline
      var options = FixtureOptions()
      if how == "record" { options.test = TestIdentity(id: "A.b", filter: "b") { "A.b" } }
      let fixtures =
        how == "floor" ? nil : try FixtureService(folder: URL(fileURLWithPath: folder), mode: mode, options: options)
      let session = fixtures?.session(delegate: counter) ?? Floor.session()
      let received: Int
      if let counter {
        session.dataTask(with: url(address)).resume()
        received = try await counter.total.value()
      } else if how == "download" {
        let file: URL = try await session.download(from: url(address)).0
        received = FileStamp(path: file.path)?.size ?? 0
        unlink(file.path)
      } else {
        received = try await session.data(from: url(address)).0.count
      }
      try fixtures?.endTest(passed: true)
      try check(received == size, "got \(received) bytes")
    }
    print(elapsed, max(peak.current, Footprint().megabytes))
  }

  static func measure(_ how: String, _ folder: Scratch, _ address: String, size: Int = sampleBody.count) async throws
    -> (time: Double, megabytes: Double)
  {
    let output: Subprocess.Output = try await Subprocess.run([
      CommandLine.arguments[0], "child", how, folder.path, address, "\(size)",
    ])
    let figures: [Double] = output.out.trimmed.split(separator: " ").compactMap { Double($0) }
    try check(figures.count == 2, "the child failed: \(output.err)")
    return (figures[0], figures[1])
  }
}

private final class Counter: NSObject, URLSessionDataDelegate, Sendable {
  let total: Promise<Int> = .init()
  private let count: Synchronized<Int> = .init(0)

  func urlSession(_ session: URLSession, dataTask: URLSessionDataTask, didReceive data: Data) {
    count.withLock { $0 += data.count }
  }

  func urlSession(_ session: URLSession, task: URLSessionTask, didCompleteWithError error: (any Error)?) {
    total.resolve(error.map(Result.failure) ?? .success(count.current))
  }
}

func measureFirstReply(in folder: Scratch) async throws {
  var samples: [String: [Double]] = [:]
  for _ in 0..<21 {
    for how in ["floor", "data"] {
      samples[how, default: []].append(
        try await FreshProcess.measure(how, folder, "https://cdn.example.com/img/7.png").time)
    }
  }
  report(
    "From nothing to the first reply, 10000 fixtures", ours: median(samples["data"] ?? []),
    baseline: median(samples["floor"] ?? []), target: 5)
}

/// The name tier is the one whose first reply reads every loose file's name.
func measureGrowth(from small: Scratch, to large: Scratch) async throws {
  for (tier, address) in [("url", "https://cdn.example.com/img/7.png"), ("name", "https://example.org/7.png")] {
    var runs: [[(time: Double, megabytes: Double)]] = [[], []]
    for _ in 0..<7 {
      for (index, folder) in [small, large].enumerated() {
        runs[index].append(try await FreshProcess.measure("data", folder, address))
      }
    }
    let name = "100000 against 10000 fixtures, first \(tier) reply"
    report(name, ours: median(runs[1].map(\.time)), baseline: median(runs[0].map(\.time)), target: 12)
    report(
      name, ours: median(runs[1].map(\.megabytes)), baseline: median(runs[0].map(\.megabytes)), target: 12, unit: "MB")
  }
}

func measureLargeBodies() async throws {
  let nginx = try await Nginx()
  let empty = try Scratch()
  let size = 1 << 30
  let file = try NewFile(path: nginx.www.path + "/large.bin")
  for _ in 0..<1024 { try file.append(Data(repeating: 7, count: 1 << 20)) }
  for (source, folder, ways) in [
    ("fixture", nginx.www, ["data", "delegate", "download"]), ("fall-through", empty, ["delegate", "download"]),
    ("from nginx", empty, ["record"]),
  ] {
    for how in ways {
      let peak: Double = try await FreshProcess.measure(how, folder, nginx.http + "/large.bin", size: size).megabytes
      report("1 GiB \(source), \(how), against 100 MB", ours: peak, baseline: 100, target: 1, unit: "MB")
    }
  }
  try check(empty.files.contains { FileStamp(path: empty.path + "/" + $0)?.size == size }, "nothing was recorded")
}
