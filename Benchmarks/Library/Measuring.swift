import Foundation
import LocalResources
import TestSupport

typealias Work = () async throws -> Void

/// In microseconds.
func time(_ work: Work) async rethrows -> Double { try await ContinuousClock().measure(work) / .microseconds(1) }

func median(_ values: [Double]) -> Double { values.sorted()[values.count / 2] }

/// Runs the two in alternating batches, so that a busy machine slows both alike, and prints the median of each.
func compare(_ name: String, target: Double, batch: Int = 100, rounds: Int = 21, ours: Work, baseline: Work)
  async throws
{
  var samples: (ours: [Double], baseline: [Double]) = ([], [])
  for _ in 0..<rounds {
    samples.baseline.append(try await time { for _ in 0..<batch { try await baseline() } } / Double(batch))
    samples.ours.append(try await time { for _ in 0..<batch { try await ours() } } / Double(batch))
  }
  report(name, ours: median(samples.ours), baseline: median(samples.baseline), target: target)
}

func report(_ name: String, ours: Double, baseline: Double, target: Double, unit: String = "µs") {
  let ratio: Double = ours / baseline
  let figures: String =
    String(format: "%10.1f %10.1f", ours, baseline) + " \(unit) "
    + String(format: "%7.2fx  target %.2fx", ratio, target)
  print(name.padding(toLength: 52, withPad: " ", startingAt: 0) + figures + (ratio <= target ? "" : "  MISSED"))
  fflush(nil)
}

/// A benchmark that got a wrong answer has measured nothing.
func check(_ condition: Bool, _ problem: String) throws {
  if !condition { throw FixtureError(problem) }
}

/// `count` files of 2 KB in one host folder, and as many loose ones. Each hundred are links to one file, because some
/// disks take minutes to delete that many.
func makeFolder(count: Int) async throws -> Scratch {
  let folder = try Scratch()
  for number in 0..<count {
    for path in ["cdn.example.com/img", "loose"] {
      if number % 100 == 0 {
        try folder.write("\(path)/\(number).png", sampleBody)
      } else {
        try check(
          link("\(folder.path)/\(path)/\(number / 100 * 100).png", "\(folder.path)/\(path)/\(number).png") == 0,
          "cannot link")
      }
    }
  }
  sync()
  // A folder that has only just changed is listed again on every request.
  try await Task.sleep(for: .milliseconds(100))
  return folder
}

/// URLs that are made before the clock starts. They go through the whole folder, in a seeded order.
struct Addresses {
  private let all: [URL]
  private var index: Int = 0

  init(count: Int, _ address: (Int) -> String) {
    var random = SeededGenerator(seed: 1)
    all = (0..<count).shuffled(using: &random).prefix(5000).map { url(address($0)) }
  }

  mutating func next() -> URL {
    index += 1
    return all[index % all.count]
  }
}
