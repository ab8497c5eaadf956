import Foundation

/// One compressed stream being read.
protocol Decompressor: AnyObject {
  /// Reads from the front of `input` and writes to the front of `output`. Nil if the stream is damaged.
  func step(input: UnsafeRawBufferPointer, output: UnsafeMutableRawBufferPointer) -> DecompressionStep?
}

struct DecompressionStep {
  let consumed: Int
  let produced: Int
  /// Whether the stream's last byte has been read, and all that it stands for written.
  let isEnd: Bool
}

/// A library that libcurl has brought into the process already. Finding it at run time spares users its headers.
/// The handle never changes, and is never closed.
package struct SharedLibrary: @unchecked Sendable {
  private let handle: UnsafeMutableRawPointer

  /// - Parameter names: What it is called on each system.
  package init?(_ names: String...) {
    guard let handle = names.lazy.compactMap({ dlopen($0, RTLD_NOW) }).first else { return nil }
    self.handle = handle
  }

  package func function<Function>(_ name: String) -> Function? {
    dlsym(handle, name).map { unsafeBitCast($0, to: Function.self) }
  }
}
