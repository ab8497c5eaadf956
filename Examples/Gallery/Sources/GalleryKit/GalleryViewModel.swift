import Foundation

/// What the screen shows, worked out from the state alone.
package struct GalleryViewModel {
  private let rows: [String]
  private let footer: String

  package init(state: GalleryState) {
    rows = state.photos.map { photo in
      let image: String =
        switch state.pictures[photo.image] {
        case .none: "loading"
        case .some(.none): "no image"
        case .some(.some(let picture)): "\(picture.type), \(picture.bytes) bytes"
        }
      return photo.title.padding(toLength: 12, withPad: " ", startingAt: 0) + image
    }
    footer =
      switch state.phase {
      case .ready: state.nextPage == nil ? "That is all." : "[Load more]"
      case .loading: "Loading..."
      case .offline: "You are offline. [Retry]"
      case .failed(let reason): reason + " [Retry]"
      }
  }

  package var text: String {
    let rule: String = "+" + String(repeating: "-", count: 42) + "+"
    let boxed: (String) -> String = { "| " + $0.padding(toLength: 40, withPad: " ", startingAt: 0) + " |" }
    return ([rule, boxed("Gallery"), rule] + (rows + [footer]).map(boxed) + [rule, ""]).joined(separator: "\n")
  }
}
