// swift-tools-version: 6.0
import PackageDescription

let package = Package(
  name: "Gallery",
  platforms: [.macOS(.v13)],
  dependencies: [.package(name: "LocalResources", path: "../..")],
  targets: [
    // The app. It knows nothing of fixtures.
    .target(name: "GalleryKit"),
    .executableTarget(
      name: "gallery", dependencies: ["GalleryKit", .product(name: "LocalResources", package: "LocalResources")]),
    .testTarget(
      name: "GalleryTests",
      dependencies: [
        "GalleryKit", "gallery", .product(name: "LocalResourcesTesting", package: "LocalResources"),
        .product(name: "LocalResourcesServer", package: "LocalResources"),
      ],
      exclude: ["Snapshots"]),
  ]
)
