import Foundation
import GalleryKit

#if canImport(FoundationNetworking)
  import FoundationNetworking
#endif

/// The app as a UI test meets it, with a session of its own. The line `load` is a tap, and any other prints the screen.
func obeyCommands() async {
  let store = Store(dependencies: Dependencies(session: URLSession(configuration: .default)))
  while let line = readLine() {
    if line == "load" {
      store.dispatch(LoadNextPage())
    } else {
      FileHandle.standardOutput.write(Data((GalleryViewModel(state: await store.state).text + "\0").utf8))
    }
  }
}
