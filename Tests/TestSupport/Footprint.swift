import Foundation
import LocalResources

/// What this process holds now. It reads `/proc`, so it is all zeros elsewhere than on Linux.
package struct Footprint: CustomStringConvertible, Sendable {
  /// Private memory. Pages of a mapped file belong to the system's cache, and do not count.
  package let megabytes: Int
  package let descriptors: Int

  package init() {
    let status = FileHandle(forReadingAtPath: "/proc/self/status").flatMap { try? $0.readToEnd() }?.text ?? ""
    let line = TextFile.lines(of: status).first { $0.hasPrefix("RssAnon:") } ?? ""
    megabytes = (Int(line.filter(\.isNumber)) ?? 0) / 1000
    descriptors = (try? FileManager.default.contentsOfDirectory(atPath: "/proc/self/fd").count) ?? 0
  }

  package var description: String { "\(megabytes) MB, \(descriptors) descriptors" }
}
