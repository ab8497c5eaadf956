import FixtureTools
import Foundation
import LocalResources

/// One line that is redrawn on a terminal, and elsewhere a plain line every few seconds.
final class ProgressDisplay: Sendable {
  private typealias Sample = (time: Double, bytes: Int, done: Int)

  private struct State {
    var timer: (any DispatchSourceTimer)?
    /// The last few readings, which give the speed.
    var samples: [Sample] = [(0, 0, 0)]
    var lastPlainLine: Double = 0
    var hasSaidWaiting: Bool = false
  }

  private static let barWidth: Int = 16
  /// In seconds.
  private static let plainInterval: Double = 5

  private let progress: FetchProgress
  private let console: Console
  private let start: ContinuousClock.Instant = .now
  private let state: Synchronized<State> = .init(State())

  init(of progress: FetchProgress, console: Console) {
    self.progress = progress
    self.console = console
    state.withLock { state in
      let timer = DispatchSource.makeTimerSource(queue: .global())
      timer.setEventHandler { [self] in draw() }
      timer.schedule(deadline: .now() + 0.1, repeating: 0.1)
      timer.activate()
      state.timer = timer
    }
  }

  func stop() {
    state.withLock { $0.timer.take()?.cancel() }
    console.status("")
  }

  /// `2.4 MB in 1.3 s`, or nil if nothing came.
  var traffic: String? {
    let bytes = progress.current.bytes
    let tenths = max(Int(elapsed * 10), 1)
    return bytes == 0 ? nil : "\(ByteCount.text(bytes)) in \(tenths / 10).\(tenths % 10) s"
  }

  private var elapsed: Double { start.duration(to: .now) / .seconds(1) }

  private func draw() {
    state.withLock { state in
      guard state.timer != nil else { return }
      let counts = progress.current
      let now = elapsed
      if counts.phase == .waiting {
        if !state.hasSaidWaiting { console.note("Waiting for another fixture-fetch to finish in this folder") }
        state.hasSaidWaiting = true
        return
      }
      let line = Self.line(counts, since: state.samples[0], now: now)
      state.samples = state.samples.suffix(30) + [(now, counts.bytes, counts.done)]
      if Console.isInteractive {
        console.status(Self.bar(counts) + " " + line)
      } else if now - state.lastPlainLine >= Self.plainInterval {
        state.lastPlainLine = now
        console.note(line)
      }
    }
  }

  private static func line(_ counts: FetchProgress.Counts, since oldest: Sample, now: Double) -> String {
    let seconds = max(now - oldest.time, 0.01)
    let speed = Int(Double(counts.bytes - oldest.bytes) / seconds)
    let isFetching = counts.phase == .fetching
    let whole = counts.awaitedBytes > 0 ? " of " + ByteCount.text(counts.bytes + counts.awaitedBytes) : ""
    let parts = [
      "\(counts.done)/\(counts.total) URLs", ByteCount.text(counts.bytes) + whole,
      counts.phase == .saving ? "saving" : ByteCount.text(speed) + "/s",
      isFetching ? timeLeft(counts, since: oldest, seconds: seconds) : nil,
      counts.retries > 0 ? "\(counts.retries) retried" : nil,
      isFetching && !counts.name.isEmpty ? NameText.decoded(counts.name) : nil,
    ]
    return parts.compactMap { $0 }.joined(separator: "  ")
  }

  /// The longer of what the URLs and the announced bytes will take at the latest pace. Nil while nothing moves.
  private static func timeLeft(_ counts: FetchProgress.Counts, since oldest: Sample, seconds: Double) -> String? {
    let measures: [(left: Int, gained: Int)] = [
      (counts.total - counts.done, counts.done - oldest.done), (counts.awaitedBytes, counts.bytes - oldest.bytes),
    ]
    let estimates = measures.filter { $0.left > 0 && $0.gained > 0 }.map {
      Double($0.left) / Double($0.gained) * seconds
    }
    guard let left = estimates.max().map({ Int(min($0, 1e9).rounded(.up)) }) else { return nil }
    return (left < 100 ? "\(left) s" : left < 6000 ? "\((left + 30) / 60) min" : "\((left + 1800) / 3600) h") + " left"
  }

  /// By count, except for the last URLs, whose bytes say more.
  private static func bar(_ counts: FetchProgress.Counts) -> String {
    let byCount = Double(counts.done) / Double(max(counts.total, 1))
    let byBytes = Double(counts.bytes) / Double(max(counts.bytes + counts.awaitedBytes, 1))
    let isByBytes = counts.awaitedBytes > 0 && counts.total - counts.done <= 4
    let filled = min(Int((isByBytes ? byBytes : byCount) * Double(barWidth)), barWidth)
    return "[" + String(repeating: "#", count: filled) + String(repeating: "-", count: barWidth - filled) + "]"
  }
}
