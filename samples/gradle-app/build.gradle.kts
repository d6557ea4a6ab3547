plugins {
    id("com.android.application")
    id("tare.android")
}

tare { prune = true }

android {
    namespace = "org.example.faces"
    compileSdk = 35
    defaultConfig {
        minSdk = 24
        targetSdk = 35
        versionCode = 1
        ndk { abiFilters += listOf("arm64-v8a", "x86_64") }
    }
    buildTypes.getByName("release") {
        isMinifyEnabled = true
        proguardFiles(getDefaultProguardFile("proguard-android-optimize.txt"), "stand-in-sdk.pro")
        signingConfig = signingConfigs.getByName("debug") // so that the sample installs
    }
    compileOptions {
        sourceCompatibility = JavaVersion.VERSION_1_8
        targetCompatibility = JavaVersion.VERSION_1_8
    }
    lint { checkReleaseBuilds = false }
}

dependencies { implementation("org.tensorflow:tensorflow-lite:2.16.1") }
