import Foundation
import PackagePlugin

/// `swift package fixture-fetch …`, for a package that depends on this one.
@main
struct FixtureFetchPlugin: CommandPlugin {
  func performCommand(context: PluginContext, arguments: [String]) throws {
    let process = Process()
    process.executableURL = try context.tool(named: "fixture-fetch").url
    process.arguments = arguments
    // A Mac's sandbox lets a plugin write in its own folder, and not in the user's cache.
    let cache = ["FIXTURES_CACHE": context.pluginWorkDirectoryURL.appendingPathComponent("cache").path]
    process.environment = cache.merging(ProcessInfo.processInfo.environment) { $1 }
    // The plugin's own input carries SwiftPM's messages.
    process.standardInput = FileHandle.nullDevice
    try process.run()
    process.waitUntilExit()
    if process.terminationStatus != 0 {
      Diagnostics.error("fixture-fetch ended with status \(process.terminationStatus).")
    }
  }
}
