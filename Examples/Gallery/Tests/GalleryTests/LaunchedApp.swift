import Foundation

/// The built `gallery`, driven as `XCUIApplication` would drive an app.
final class LaunchedApp {
  private let (process, input, output) = (Process(), Pipe(), Pipe())

  init(environment: [String: String]) throws {
    let bundle = Bundle(for: Self.self).bundleURL
    process.executableURL = (bundle.pathExtension == "xctest" ? bundle.deletingLastPathComponent() : bundle)
      .appendingPathComponent("gallery")
    process.environment = environment
    process.standardInput = input
    process.standardOutput = output
    try process.run()
  }

  deinit { try? input.fileHandleForWriting.close() }

  func tap() { input.fileHandleForWriting.write(Data("load\n".utf8)) }

  /// Whether the screen comes to be this within ten seconds.
  func shows(_ expected: String) async throws -> Bool {
    for _ in 0..<500 {
      input.fileHandleForWriting.write(Data("show\n".utf8))
      var screen = Data()
      while screen.last != 0, case let more = output.fileHandleForReading.availableData, !more.isEmpty {
        screen += more
      }
      if screen.dropLast() == Data(expected.utf8) { return true }
      try await Task.sleep(for: .milliseconds(20))
    }
    return false
  }
}
