import Foundation
import GalleryKit
import LocalResources

do {
  if try FixtureService.connectToTest() != nil {
    await obeyCommands()
    exit(0)
  }
  // With no folder named, this finds ./Fixtures.
  let fixtures = try FixtureService(mode: .offline)
  let store = Store(
    dependencies: Dependencies(session: fixtures.session()),
    interceptors: [loggingInterceptor { print("  dispatch \($0)") }])
  for page in 1...2 {
    print("Page \(page)")
    try await store.dispatch(LoadNextPage()).value
  }
  print("\n" + GalleryViewModel(state: await store.state).text)

  print("What answered, with no network:")
  for entry in fixtures.journal {
    let tier: String = (entry.tier?.rawValue ?? "miss").padding(toLength: 5, withPad: " ", startingAt: 0)
    let file: String =
      entry.file?.path.replacingOccurrences(of: FileManager.default.currentDirectoryPath + "/", with: "") ?? "nothing"
    print("  \(tier) \(entry.request.url?.absoluteString ?? "")\n        \(file)")
  }
  if fixtures.journal.contains(where: { $0.outcome != .replied(status: 200) }) { exit(1) }
} catch {
  print(error)
  exit(1)
}
