import Foundation

package struct Photo: Decodable, Sendable {
  let title: String
  let image: URL
}

package struct Page: Decodable, Sendable {
  let photos: [Photo]
  let next: URL?
}

package struct Details: Decodable, Sendable {
  let title: String
  let taken: Date
  let isLiked: Bool
  let image: URL
}

package struct Picture: Sendable {
  let type: String
  let bytes: Int
}

package struct GalleryState: Sendable {
  enum Phase {
    case ready, loading, offline
    case failed(String)
  }

  var phase: Phase = .ready
  var photos: [Photo] = []
  /// A failed image has an entry with no picture.
  var pictures: [URL: Picture?] = [:]
  /// The photo that is open.
  var details: Details?
  var description: String?
  var nextPage: URL? = URL(string: "https://api.example.com/feed")
}

struct SetPhase: StateUpdater {
  let phase: GalleryState.Phase

  func updateState(_ state: inout GalleryState) { state.phase = phase }
}

struct AppendPage: StateUpdater {
  let page: Page

  func updateState(_ state: inout GalleryState) {
    state.photos += page.photos
    state.nextPage = page.next
    state.phase = .ready
  }
}

struct SetDetails: StateUpdater {
  let details: Details

  func updateState(_ state: inout GalleryState) { state.details = details }
}

struct SetDescription: StateUpdater {
  let text: String

  func updateState(_ state: inout GalleryState) { state.description = text }
}

struct SetPicture: StateUpdater {
  let url: URL
  let picture: Picture?

  func updateState(_ state: inout GalleryState) { state.pictures[url] = .some(picture) }
}
