package org.example.faces;

import android.app.Activity;
import android.content.res.AssetFileDescriptor;
import android.os.Bundle;
import android.widget.TextView;
import java.io.FileInputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import org.tensorflow.lite.Interpreter;

/** Runs the face detector once, on a blank picture. */
public class MainActivity extends Activity {
  @Override
  protected void onCreate(Bundle state) {
    super.onCreate(state);
    TextView text = new TextView(this);
    try (Interpreter detector = new Interpreter(model())) {
      detector.run(ByteBuffer.allocateDirect(detector.getInputTensor(0).numBytes()), null);
      text.setText("The model ran in " + detector.getLastNativeInferenceDurationNanoseconds() / 1000
          + " microseconds.");
    } catch (IOException error) {
      text.setText(error.toString());
    }
    setContentView(text);
  }

  private ByteBuffer model() throws IOException {
    try (AssetFileDescriptor asset = getAssets().openFd("face_detection_short_range.tflite");
        FileInputStream stream = asset.createInputStream()) {
      return stream.getChannel().map(
          FileChannel.MapMode.READ_ONLY, asset.getStartOffset(), asset.getDeclaredLength());
    }
  }
}
